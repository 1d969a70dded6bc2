import type { ChatStrings } from '../../../sdk/widget/strings.ts';
import { arabic } from './arabic.ts';
import { english } from './english.ts';
import { hebrew } from './hebrew.ts';

const translations: Record<string, ChatStrings> = { ar: arabic, he: hebrew };
const RIGHT_TO_LEFT = /^(ar|he|fa|ur|ps|yi|dv|ckb)$/;

export interface Language {
  /** A valid language tag, for `lang` and `Intl`. */
  locale: string;
  direction: 'ltr' | 'rtl';
  strings: ChatStrings;
}

function parseLocale(tag: string): Intl.Locale {
  try {
    // Pages often write en_US.
    return new Intl.Locale(tag.trim().replace('_', '-'));
  } catch {
    return new Intl.Locale('en');
  }
}

export function chooseLanguage(tag: string, replacements?: Partial<ChatStrings>): Language {
  const { baseName, language } = parseLocale(tag);
  return {
    locale: baseName,
    direction: RIGHT_TO_LEFT.test(language) ? 'rtl' : 'ltr',
    strings: { ...(translations[language] ?? english), ...replacements },
  };
}

export function fill(text: string, value: string | number): string {
  return text.replace(/\{\w+\}/, () => String(value));
}
