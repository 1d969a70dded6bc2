/** Taken before tool code runs, which may replace any built-in. */
declare const setPrototypeOf: typeof Object.setPrototypeOf;

/** A value that code cannot reach by changing a prototype. It has no methods. */
export function detached<Value extends object>(value: Value): Value {
  return setPrototypeOf(value, null);
}

export function list<Item>(): Item[] {
  return detached([]);
}
