/** A reason not to start that the operator can fix. It is printed with no stack. */
export class StartError extends Error {}

export function unreachable(setting: string): (error: Error) => never {
  return (error) => {
    throw new StartError(`Cannot connect to ${setting}: ${error.message || error.name}`);
  };
}
