/** `dueDate` and `due_date` both read "Due date". */
export function toLabel(name: string): string {
  const words = name.replace(
    /([a-z])([A-Z])(?=[a-z])/g,
    (_, last: string, first: string) => `${last} ${first.toLowerCase()}`,
  );
  return words.replace(/(?!^)_/g, ' ').replace(/^./, (first) => first.toUpperCase());
}

/** A tool that was given no title goes by its name, which is written for the model. */
export function titleOf({ name, title }: { name: string; title: string }): string {
  return title === name ? toLabel(name) : title;
}
