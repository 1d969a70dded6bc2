import { FileCheck, Upload } from 'lucide-preact';
import type { VNode } from 'preact';
import { formatBytes, limits } from '../../../sdk/contracts/limits.ts';

/** A PDF as a `data:` URL, and anything else as text. */
export function readFile(file: File): Promise<string> {
  if (file.size > limits.descriptionBytes)
    throw new Error(`${file.name} is over the limit of ${formatBytes(limits.descriptionBytes)}.`);
  return new Promise((resolve, reject) => {
    // Unlike `file.text()`, it honours a byte order mark.
    const reader = new FileReader();
    reader.addEventListener('load', () => resolve(reader.result as string));
    reader.addEventListener('error', () =>
      reject(new Error(`${file.name} could not be read. Choose it again.`)),
    );
    if (file.type === 'application/pdf') reader.readAsDataURL(file);
    else reader.readAsText(file);
  });
}

interface FileDropProps {
  label: string;
  note: string;
  file?: File;
  onFile(file: File | undefined): void;
}

/** The input covers the box, so the browser itself handles dropping, clicking and the keyboard. */
export function FileDrop({ label, note, file, onFile }: FileDropProps): VNode {
  return (
    <label class="drop">
      <input type="file" aria-label={label} onChange={(event) => onFile(event.currentTarget.files?.[0])} />
      {file ? <FileCheck /> : <Upload />}
      <strong class="truncate">{file?.name ?? label}</strong>
      <span class="muted small">{file ? 'Choose another' : note}</span>
    </label>
  );
}
