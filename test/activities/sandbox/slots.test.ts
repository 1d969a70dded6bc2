import { expect, test } from 'vitest';
import { Slots } from '../../../activities/sandbox/slots.ts';

test('urgent tasks go first, and each kind keeps its order when one is withdrawn', () => {
  const slots = new Slots(() => 1);
  const started: string[] = [];
  function take(name: string) {
    const task = () => void started.push(name);
    slots.take(task, name.startsWith('urgent'));
    return task;
  }
  const tasks = ['urgent 1', 'usual 1', 'urgent 2', 'usual 2', 'urgent 3'].map(take);
  expect([slots.withdraw(tasks[0]), slots.withdraw(tasks[2])]).toEqual([false, true]);
  take('urgent 4');
  while (slots.waiting > 0) slots.release();
  expect(started).toEqual(['urgent 1', 'urgent 3', 'urgent 4', 'usual 1', 'usual 2']);
});
