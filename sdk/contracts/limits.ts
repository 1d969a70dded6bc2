const MEBIBYTE = 1024 * 1024;

/** Limits that no setting changes. */
export const limits = {
  inputBytes: MEBIBYTE,
  responseBytes: 8 * MEBIBYTE,
  outputBytes: 8 * MEBIBYTE,
  artifactBytes: 8 * MEBIBYTE,
  descriptionBytes: 32 * MEBIBYTE,
  jsonDepth: 128,
  issues: 20,
} as const;

/** Writes a byte limit the way the manual does. */
export function formatBytes(bytes: number): string {
  return bytes >= MEBIBYTE
    ? `${Number((bytes / MEBIBYTE).toFixed(1))} MiB`
    : `${Math.round(bytes / 1024)} KiB`;
}
