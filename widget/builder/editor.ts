// CodeMirror, in a file of its own that is fetched when code is first shown. It shares no module with the builder.
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { javascriptLanguage } from '@codemirror/lang-javascript';
import { jsonLanguage } from '@codemirror/lang-json';
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from '@codemirror/language';
import { unifiedMergeView } from '@codemirror/merge';
import { EditorState } from '@codemirror/state';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';

export interface EditorOptions {
  label: string;
  language: 'javascript' | 'json';
  text: string;
  /** Shows how `text` differs from this. */
  original?: string;
  /** Without it, the text is read-only. */
  onText?(text: string): void;
}

const tint = (colour: string, percent: number): string =>
  `color-mix(in oklab, var(${colour}) ${percent}%, transparent)`;

const theme = EditorView.theme({
  '&': { maxHeight: '520px', fontSize: '12.5px' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--mono)', lineHeight: '1.65' },
  '& .cm-content': { minHeight: '96px', padding: '10px 0', caretColor: 'var(--text)' },
  '& .cm-gutters': { paddingLeft: '8px', border: 'none', background: 'none', color: 'var(--muted)' },
  '&.cm-merge-b .cm-changedLine': { background: tint('--good', 7) },
  '&.cm-merge-b .cm-changedText': { background: tint('--good', 13) },
  '& .cm-deletedChunk': { background: tint('--bad', 7) },
  '&.cm-merge-b .cm-deletedChunk .cm-deletedText': { background: tint('--bad', 13) },
  '& .cm-collapsedLines': { background: 'var(--sunken)', color: 'var(--muted)' },
});

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: 'light-dark(#7030b8, #d0a9ff)' },
  { tag: [tags.string, tags.regexp], color: 'light-dark(#0f6036, #86dcaa)' },
  { tag: [tags.number, tags.bool, tags.null], color: 'light-dark(#804400, #f0c27a)' },
  { tag: tags.propertyName, color: 'light-dark(#1c4fa8, #9cc2ff)' },
  { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
]);

/** Left to replace a selection itself, Chromium keeps its colour in an inline style, which a strict policy reports. */
const replaceSelections = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    const { state } = view;
    if (inputType !== 'insertText' || !data || state.readOnly || state.selection.main.empty) return false;
    view.dispatch(state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true });
    return true;
  },
});

/** In a shadow root, CodeMirror adopts its styles. Elsewhere it adds a <style>, which a strict policy refuses. */
export function createEditor(
  root: ShadowRoot,
  { label, language, text, original, onText }: EditorOptions,
): EditorView {
  return new EditorView({
    root,
    parent: root,
    doc: text,
    extensions: [
      theme,
      lineNumbers(),
      history(),
      replaceSelections,
      indentOnInput(),
      bracketMatching(),
      syntaxHighlighting(colours),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      language === 'json' ? jsonLanguage : javascriptLanguage,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
      EditorState.readOnly.of(!onText),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && onText?.(state.doc.toString())),
      original === undefined
        ? []
        : unifiedMergeView({ original, mergeControls: false, collapseUnchanged: { margin: 3 } }),
    ],
  });
}
