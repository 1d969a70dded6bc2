const SECTION_LENGTH = 6000;
const SHORTEST_SECTION = 300;

export interface Section {
  title: string;
  text: string;
}

/** Cuts prose at its headings, and long stretches at a line's end. Joined again, the sections are the text. */
export function splitSections(text: string): Section[] {
  const sections: Section[] = [];
  let [heading, isCode] = ['', false];
  for (const [line] of text.matchAll(/[^\n]{1,2000}\n?|\n/g)) {
    if (/^(?:```|~~~)/.test(line)) isCode = !isCode;
    const title = isCode ? undefined : /^#{1,4} +(.+)/.exec(line)?.[1];
    heading = title ?? heading;
    const last = sections.at(-1);
    if (!last || last.text.length > (title ? SHORTEST_SECTION : SECTION_LENGTH)) {
      sections.push({ title: heading, text: line });
    } else {
      last.text += line;
      if (title) last.title += ` / ${title}`;
    }
  }
  return sections;
}
