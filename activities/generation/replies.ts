import type { Validation } from '../../sdk/contracts/draft.ts';
import type { Issue } from '../../sdk/contracts/error.ts';
import type { GenerationStage } from '../../sdk/contracts/generation.ts';
import { limits } from '../../sdk/contracts/limits.ts';
import { describeIssues } from '../../sdk/contracts/values.ts';
import type { Turn } from './types.ts';

/** What Tenon says when no model speaks for it. Models answer in the user's language by themselves. */
const replies = {
  DOCUMENTATION_FETCH_FAILED: {
    en: 'I could not open the documentation link. Can you paste the relevant text, or give a public link?',
    he: 'לא הצלחתי לפתוח את הקישור לתיעוד. אפשר להדביק את הטקסט הרלוונטי, או לשלוח קישור ציבורי?',
  },
  DOCUMENTATION_EMPTY: {
    en: 'I found no readable text at the documentation link. Can you paste the relevant text?',
    he: 'לא מצאתי טקסט קריא בקישור לתיעוד. אפשר להדביק את הטקסט הרלוונטי?',
  },
  DOCUMENTATION_RENDER_FAILED: {
    en: 'The documentation page needs JavaScript, and I could not load it. Can you link its OpenAPI file, or paste the text?',
    he: 'דף התיעוד דורש JavaScript ולא הצלחתי לטעון אותו. אפשר לשלוח קישור לקובץ ה-OpenAPI, או להדביק את הטקסט?',
  },
  DOCUMENTATION_URL_BLOCKED: {
    en: 'I can read only public HTTPS links. Can you give one, or paste the documentation?',
    he: 'אפשר לקרוא רק קישורי HTTPS ציבוריים. יש קישור כזה, או טקסט של התיעוד להדבקה?',
  },
  DOCUMENTATION_FORMAT: {
    en: 'I cannot read the documentation in this form. Can you paste its text, or give a single-file OpenAPI description?',
    he: 'לא ניתן לקרוא את התיעוד בפורמט הזה. אפשר להדביק את הטקסט, או לשלוח קובץ OpenAPI יחיד?',
  },
  DOCUMENTATION_LIMIT: {
    en: 'That is more documentation than I can read in one session. Can you give just the relevant part, in three links at most?',
    he: 'זה יותר תיעוד ממה שאפשר לקרוא בשיחה אחת. אפשר לשלוח רק את החלק הרלוונטי, בשלושה קישורים לכל היותר?',
  },
  INVALID_ARTIFACT: {
    en: 'The tools that I wrote were not valid, so I saved nothing. Shall I try again?',
    he: 'הכלים שכתבתי לא היו תקינים, ולכן לא שמרתי דבר. לנסות שוב?',
  },
  PLAN_EVIDENCE_INVALID: {
    en: 'I could not back my plan with the documentation, so I saved nothing. Can you paste the part about these requests?',
    he: 'לא הצלחתי לבסס את התוכנית על התיעוד, ולכן לא שמרתי דבר. אפשר להדביק את החלק שמתאר את הבקשות האלה?',
  },
  PLAN_MISMATCH: {
    en: 'The tools did not match their plan, so I saved nothing. Shall I try again?',
    he: 'הכלים לא תאמו את התוכנית, ולכן לא שמרתי דבר. לנסות שוב?',
  },
  DRY_RUN_FAILED: {
    en: 'The tools failed a trial on the documented examples, so I saved nothing. Shall I try again?',
    he: 'הכלים נכשלו בהרצת ניסיון על הדוגמאות שבתיעוד, ולכן לא שמרתי דבר. לנסות שוב?',
  },
  REVIEW_FAILED: {
    en: 'A review found faults in the tools, so I saved nothing. Shall I try again?',
    he: 'בבדיקה נמצאו ליקויים בכלים, ולכן לא שמרתי דבר. לנסות שוב?',
  },
  PROVIDER_INVALID_OUTPUT: {
    en: 'The model gave no usable answer, so I saved nothing. Shall I try again?',
    he: 'המודל לא החזיר תשובה שאפשר להשתמש בה, ולכן לא שמרתי דבר. לנסות שוב?',
  },
  PROVIDER_OUTPUT_TRUNCATED: {
    en: "The model's answer was cut off at its length limit. Can you ask for fewer tools at a time?",
    he: 'תשובת המודל נקטעה במגבלת האורך. אפשר לבקש פחות כלים בכל פעם?',
  },
  fixRequest: { en: 'Fix the failed test:', he: 'יש לתקן את הבדיקה שנכשלה:' },
} as const;

export type FaultCode = Exclude<keyof typeof replies, 'fixRequest'>;

export function isFaultCode(code: string): code is FaultCode {
  return code in replies;
}

/** An English request may name a Hebrew place, and a Hebrew one has English terms and samples. */
function isHebrew(text: string): boolean {
  const words = text.match(/\p{L}{2,}/gu) ?? [];
  const hebrew = words.filter((word) => /\p{Script=Hebrew}/u.test(word));
  return hebrew.length > 0 && (hebrew[0] === words[0] || hebrew.length * 3 > words.length);
}

/** In the language of the user's last message that is more than a link. */
export function builtInReply(name: keyof typeof replies, messages: Turn['messages']): string {
  const written = messages
    .map(({ role, content }) => (role === 'user' ? content.replaceAll(/https?:\S+/g, '') : ''))
    .findLast((text) => /\p{L}/u.test(text));
  return replies[name][isHebrew(written ?? '') ? 'he' : 'en'];
}

/** A short reply for the person, with the whole cause beside it. */
export function toFault(
  turn: Turn,
  stage: GenerationStage,
  code: FaultCode,
  cause: string | Issue[],
): Validation {
  const fault = { valid: false, code, stage, message: builtInReply(code, turn.messages) };
  if (typeof cause === 'string') return { ...fault, details: { message: cause } };
  const issues = cause.slice(0, limits.issues);
  return { ...fault, details: { message: describeIssues(issues) }, issues };
}
