/** A reason not to start that the operator can fix. It is printed with no stack. */
export class StartError extends Error {}
