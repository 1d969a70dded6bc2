/** An activity as workflows call it: without its first parameter, which the worker supplies. */
export type Proxied<Activities> = {
  [Name in keyof Activities]: Activities[Name] extends (services: never, ...args: infer Args) => infer Result
    ? (...args: Args) => Result
    : never;
};
