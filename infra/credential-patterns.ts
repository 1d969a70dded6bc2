/** Formats that their issuers made recognisable. Each needs a random-looking tail, so `sk_live_xxx` passes. */
const PATTERNS = [
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\\[nr]|\s)*[A-Za-z0-9+/]{20,}/,
  /\b[sr]k_(?:live|test)_[A-Za-z0-9]{16,}/,
  /\bwhsec_[A-Za-z0-9+/]{24,}/,
  /\bsk-[\w-]{20,}/,
  /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
  /\bgh[pousr]_[A-Za-z0-9]{30,}/,
  /\bgithub_pat_\w{30,}/,
  /\bglpat-[\w-]{20,}/,
  /\bxox[abeprs]-[A-Za-z0-9-]{20,}/,
  /\bAIza[\w-]{35}/,
  /\bSG\.[\w-]{20,30}\.[\w-]{30,}/,
  /\btenon_[\w-]{43}/,
  /\beyJ[\w-]{10,1000}\.eyJ[\w-]{10,8000}\.[\w-]{10,}/,
  /\bBearer [\w.~+/-]{24,}/,
];

const ANY_PATTERN = new RegExp(PATTERNS.map(({ source }) => source).join('|'), 'g');
const STAND_IN = /your|example|placeholder|redacted|x{6}/i;

function isRandomLooking(match: string): boolean {
  // Names such as ACCESS_TOKEN_FROM_STEP_TWO or sk-learn-model-selection have one case and no digits.
  const tail = match.replace(/^Bearer /, '');
  const isWords = /^[A-Za-z]+(?:[_.-][A-Za-z]{1,12}){3,}$/.test(tail);
  return !isWords && !STAND_IN.test(tail) && new Set(tail).size >= 10;
}

/** Whether text holds something shaped like a real credential. It cannot know every kind. */
export function looksLikeCredential(text: string): boolean {
  return text.matchAll(ANY_PATTERN).some(([match]) => isRandomLooking(match));
}

/** The text with each such credential replaced, for documents that are read rather than refused. */
export function dropCredentials(text: string): string {
  return text.replace(ANY_PATTERN, (match) => {
    if (!isRandomLooking(match)) return match;
    return match.startsWith('Bearer ') ? 'Bearer [credential]' : '[credential]';
  });
}
