const MEBIBYTE = 1024 * 1024;

/** Limits that no setting changes. */
export const limits = {
  inputBytes: MEBIBYTE,
  responseBytes: 8 * MEBIBYTE,
  responseHeaderBytes: 64 * 1024,
  outputBytes: 8 * MEBIBYTE,
  artifactBytes: 8 * MEBIBYTE,
  descriptionBytes: 32 * MEBIBYTE,
  jsonDepth: 128,
  issues: 20,
} as const;

export const turnLimits = {
  requestBytes: 16 * MEBIBYTE,
  /** Work on a body grows with its values far more than with its bytes. */
  requestValues: 100_000,
  /** The text of a message that a user token sends. */
  userMessageCharacters: 32_768,
  inputItems: 5000,
  functions: 100,
  /** Temporal refuses a 2,001st pending activity or child, and ends a history at 51,200 events. */
  toolCalls: 1000,
  images: 8,
  imageBytes: 5 * MEBIBYTE,
  imageSidePixels: 8000,
  approvalSeconds: 3600,
} as const;

export const imageTypes = ['image/png', 'image/jpeg', 'image/webp', 'image/gif'] as const;
export type ImageType = (typeof imageTypes)[number];

/** Writes a byte limit the way the manual does. */
export function formatBytes(bytes: number): string {
  return bytes >= MEBIBYTE
    ? `${Number((bytes / MEBIBYTE).toFixed(1))} MiB`
    : `${Math.round(bytes / 1024)} KiB`;
}
