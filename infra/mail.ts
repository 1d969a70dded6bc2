import type { Settings } from './config.ts';

export interface Mail {
  to: string;
  subject: string;
  paragraphs: string[];
}

const TIMEOUT_MS = 10_000;

/** Sends plain text through `TENON_SMTP_URL`, which the caller has found to be set. */
export async function sendMail(settings: Settings, { paragraphs, ...mail }: Mail): Promise<void> {
  const { createTransport } = await import('nodemailer');
  const transport = createTransport({
    url: settings.TENON_SMTP_URL,
    connectionTimeout: TIMEOUT_MS,
    greetingTimeout: TIMEOUT_MS,
  });
  const from = settings.TENON_MAIL_FROM ?? {
    name: 'Tenon',
    address: `tenon@${new URL(settings.TENON_PUBLIC_URL).hostname}`,
  };
  await transport.sendMail({ ...mail, from, text: paragraphs.join('\n\n') });
}
