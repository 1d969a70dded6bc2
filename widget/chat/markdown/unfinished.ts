/** Completes or hides the syntax that a stream has cut in half, so that no marker flashes by. */
export function closeUnfinished(text: string): string {
  const isInCode = (text.match(/^\s*```/gm)?.length ?? 0) % 2 === 1;
  if (isInCode) return text.replace(/\n`{1,2}$/, '');

  const start = text.lastIndexOf('\n') + 1;
  let line = text.slice(start);
  if (line.trimStart().startsWith('```')) return text;
  const isOpen = (marker: string): boolean => line.replace(/`[^`]*`/g, '').split(marker).length % 2 === 0;

  if (isOpen('`')) return line.endsWith('`') ? text.slice(0, -1) : `${text}\``;
  line = line.replace(/!?\[([^[\]]*)\]\([^()]*$/, '$1');
  if (isOpen('**')) {
    line = line.trimEnd();
    line = line.endsWith('**') ? line.slice(0, -2) : `${line.replace(/\*$/, '')}**`;
  }
  return text.slice(0, start) + line;
}
