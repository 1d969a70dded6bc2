/** Lets a number of tasks, which may change, go on at once. The others wait in order, the urgent first. */
export class Slots {
  readonly #capacity: () => number;
  readonly #waiting: (() => void)[] = [];
  /** How many of the first who wait are urgent. */
  #urgent = 0;
  #taken = 0;

  constructor(capacity: () => number) {
    this.#capacity = capacity;
  }

  get waiting(): number {
    return this.#waiting.length;
  }

  /** Starts the task when it has a slot, which is the task's until it calls `release`. */
  take(task: () => void, isUrgent = false): void {
    this.#waiting.splice(isUrgent ? this.#urgent++ : this.#waiting.length, 0, task);
    this.#fill();
  }

  /** Takes a task that has not started out of the queue. */
  withdraw(task: () => void): boolean {
    const index = this.#waiting.indexOf(task);
    if (index !== -1) this.#remove(index);
    return index !== -1;
  }

  release(): void {
    this.#taken--;
    this.#fill();
  }

  #fill(): void {
    while (this.#waiting.length > 0 && this.#taken < this.#capacity()) {
      this.#taken++;
      this.#remove(0)();
    }
  }

  #remove(index: number): () => void {
    if (index < this.#urgent) this.#urgent--;
    return this.#waiting.splice(index, 1)[0]!;
  }
}
