export function createStructuredClone(): (value: unknown) => unknown {
  /** A copy that holds everything but the value's members. */
  function emptyCopy(value: object): object {
    if (Array.isArray(value)) return [];
    if (value instanceof Map) return new Map();
    if (value instanceof Set) return new Set();
    if (value instanceof Date) return new Date(value);
    if (value instanceof RegExp) return new RegExp(value);
    if (value instanceof DataView)
      return new DataView(value.buffer.slice(0), value.byteOffset, value.byteLength);
    if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return (value as Uint8Array).slice(0);
    if (!(value instanceof Error)) return {};
    return Object.assign(new Error(value.message), { name: value.name, stack: value.stack });
  }

  function clone(value: unknown, copies: Map<unknown, object>): unknown {
    if (typeof value === 'function' || typeof value === 'symbol')
      throw Object.assign(new Error(`A ${typeof value} cannot be cloned.`), { name: 'DataCloneError' });
    if (typeof value !== 'object' || value === null) return value;
    if (copies.has(value)) return copies.get(value);
    const copy = emptyCopy(value);
    copies.set(value, copy);
    if (copy instanceof Map) {
      for (const [key, item] of value as typeof copy) copy.set(clone(key, copies), clone(item, copies));
    } else if (copy instanceof Set) {
      for (const item of value as typeof copy) copy.add(clone(item, copies));
    } else if (!ArrayBuffer.isView(copy)) {
      // Defined rather than assigned, since a key may be `__proto__`.
      const plain = { writable: true, enumerable: true, configurable: true };
      for (const [key, item] of Object.entries(value))
        Object.defineProperty(copy, key, { value: clone(item, copies), ...plain });
    }
    return copy;
  }

  return (value) => clone(value, new Map());
}
