/** 128 random bits. `crypto.randomUUID` would do, but pages served over plain HTTP lack it. */
export function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}
