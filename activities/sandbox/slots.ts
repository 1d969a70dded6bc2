/** Lets a number of tasks, which may change, go on at once. The others wait in order. */
export class Slots {
  readonly #capacity: () => number;
  readonly #waiting: (() => void)[] = [];
  #taken = 0;

  constructor(capacity: () => number) {
    this.#capacity = capacity;
  }

  get waiting(): number {
    return this.#waiting.length;
  }

  /** Starts the task when it has a slot, which is the task's until it calls `release`. */
  take(task: () => void): void {
    this.#waiting.push(task);
    this.#fill();
  }

  /** Takes a task that has not started out of the queue. */
  withdraw(task: () => void): boolean {
    const index = this.#waiting.indexOf(task);
    return index !== -1 && this.#waiting.splice(index, 1).length > 0;
  }

  release(): void {
    this.#taken--;
    this.#fill();
  }

  #fill(): void {
    while (this.#waiting.length > 0 && this.#taken < this.#capacity()) {
      this.#taken++;
      this.#waiting.shift()!();
    }
  }
}
