import type { InputPart } from '../../sdk/contracts/responses.ts';

/** Models scale larger images down themselves. */
const SIDE_PIXELS = 2048;
const PREVIEW_PIXELS = 240;
const PNG_CHARACTERS = 1_500_000;

export interface Attachment {
  name: string;
  part: InputPart;
  preview: HTMLCanvasElement;
}

function draw(image: ImageBitmap, side: number): HTMLCanvasElement {
  const scale = Math.min(1, side / Math.max(image.width, image.height));
  const canvas = document.createElement('canvas');
  canvas.width = Math.ceil(image.width * scale);
  canvas.height = Math.ceil(image.height * scale);
  const context = canvas.getContext('2d')!;
  context.fillStyle = '#fff';
  context.imageSmoothingQuality = 'high';
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas;
}

/**
 * Encodes an image anew, so that a phone's photo fits the limits, stands upright and carries no location.
 * Rejects a file that the browser cannot decode.
 */
export async function toAttachment(file: File): Promise<Attachment> {
  const image = await createImageBitmap(file);
  const canvas = draw(image, SIDE_PIXELS);
  const png = file.type !== 'image/jpeg' && canvas.toDataURL();
  const isPng = png && png.length < PNG_CHARACTERS;
  const data = (isPng ? png : canvas.toDataURL('image/jpeg', 0.88)).split(',')[1]!;
  const name = file.name.slice(-200);
  return {
    name,
    part: {
      type: 'input_image',
      media_type: isPng ? 'image/png' : 'image/jpeg',
      data,
      filename: name || undefined,
    },
    preview: draw(image, PREVIEW_PIXELS),
  };
}
