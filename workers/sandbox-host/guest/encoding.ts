import type { Native } from '../natives.ts';

export function createEncoding(native: Native): object {
  function bytesOf(source: ArrayBuffer | ArrayBufferView): Uint8Array {
    return ArrayBuffer.isView(source)
      ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
      : new Uint8Array(source);
  }

  class TextEncoder {
    readonly encoding = 'utf-8';

    encode(text: unknown = ''): Uint8Array {
      return native('encode', `${text}`);
    }
  }

  class TextDecoder {
    readonly encoding: string;
    readonly fatal: boolean;
    readonly ignoreBOM: boolean;
    // The host keeps no state, so a stream is decoded from its start each time.
    #streamed = new Uint8Array();
    #given = 0;

    constructor(label: unknown = 'utf-8', options: TextDecoderOptions = {}) {
      this.encoding = label === 'utf-8' ? label : native('encodingOf', `${label}`);
      this.fatal = Boolean(options.fatal);
      this.ignoreBOM = Boolean(options.ignoreBOM);
    }

    decode(source: ArrayBuffer | ArrayBufferView = new Uint8Array(), { stream = false } = {}): string {
      const chunk = bytesOf(source);
      const bytes = new Uint8Array(this.#streamed.length + chunk.length);
      bytes.set(this.#streamed);
      bytes.set(chunk, this.#streamed.length);
      const text = native('decode', bytes, `${this.encoding}`, !!this.fatal, !!this.ignoreBOM, !!stream);
      const fresh = text.slice(this.#given);
      this.#streamed = stream ? bytes : new Uint8Array();
      this.#given = stream ? text.length : 0;
      return fresh;
    }
  }

  return {
    TextEncoder,
    TextDecoder,
    atob: (text: unknown) => native('atob', `${text}`),
    btoa: (text: unknown) => native('btoa', `${text}`),
    crypto: {
      randomUUID: () => native('randomUUID'),
      getRandomValues(view: ArrayBufferView) {
        if (view.byteLength > 65_536) throw new RangeError('At most 65,536 random bytes can be asked for.');
        bytesOf(view).set(native('randomBytes', +view.byteLength));
        return view;
      },
    },
  };
}
