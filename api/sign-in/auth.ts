import type { IncomingMessage } from 'node:http';
import { betterAuth, type BetterAuthOptions } from 'better-auth';
import { createAuthMiddleware, isAPIError } from 'better-auth/api';
import { parseCookies } from 'better-auth/cookies';
import { fromNodeHeaders } from 'better-auth/node';
import { magicLink } from 'better-auth/plugins/magic-link';
import { findInvitation, invites } from '../../activities/members/invitations.ts';
import { auditPassword } from '../../activities/members/members.ts';
import type { Services } from '../../activities/services.ts';
import type { Settings } from '../../infra/config.ts';
import { newId } from '../../infra/ids.ts';
import { sendMail } from '../../infra/mail.ts';
import type { SignInState } from '../../sdk/contracts/operations/members.ts';
import { INVITATION_COOKIE, ownOrigins } from './browser-request.ts';

const LINK_SECONDS = 15 * 60;

export interface Auth {
  methods: SignInState['methods'];
  /** Answers one of better-auth's own routes. */
  handle(request: IncomingMessage, path: string, body?: string): Promise<Response>;
  personOf(request: IncomingMessage): Promise<SignInState['person']>;
  invitationTokenOf(request: IncomingMessage): string | undefined;
}

function socialProviders(settings: Settings): BetterAuthOptions['socialProviders'] & object {
  const clients = {
    google: { clientId: settings.TENON_GOOGLE_CLIENT_ID, clientSecret: settings.TENON_GOOGLE_CLIENT_SECRET },
    github: { clientId: settings.TENON_GITHUB_CLIENT_ID, clientSecret: settings.TENON_GITHUB_CLIENT_SECRET },
  };
  return Object.fromEntries(
    Object.entries(clients).filter(([, client]) => client.clientId && client.clientSecret),
  );
}

/** Mails a link to a known person, without waiting: neither the reply nor its timing tells who is known. */
function mailLink({ db, settings, log }: Services, to: string, subject: string, path: string): void {
  const paragraphs = [
    `${subject}:`,
    settings.TENON_PUBLIC_URL + path,
    'The link works once, for 15 minutes. If you did not ask for it, ignore it.',
  ];
  db.selectFrom('people')
    .select('id')
    .where('email', '=', to.toLowerCase())
    .executeTakeFirst()
    .then((person) => person && sendMail(settings, { to, subject, paragraphs }))
    .catch((error: unknown) => log.error({ error }, 'could not send a sign-in email'));
}

/** Tokens travel in a fragment, which no server logs and no mail scanner spends. */
function emailMethods(services: Services): BetterAuthOptions {
  const emailAndPassword = { enabled: true, minPasswordLength: 10 };
  if (!services.settings.TENON_SMTP_URL) return { emailAndPassword };
  return {
    emailAndPassword: {
      ...emailAndPassword,
      resetPasswordTokenExpiresIn: LINK_SECONDS,
      revokeSessionsOnPasswordReset: true,
      onPasswordReset: ({ user }) => auditPassword(services.db, user.id, 'reset'),
      sendResetPassword: async ({ user, token }) =>
        mailLink(services, user.email, 'Choose a new Tenon password', `/reset-password#${token}`),
    },
    plugins: [
      magicLink({
        disableSignUp: true,
        expiresIn: LINK_SECONDS,
        sendMagicLink: ({ email, token }) =>
          mailLink(services, email, 'Sign in to Tenon', `/sign-in/link#${token}`),
      }),
    ],
  };
}

/** Nobody signs up, by any method, without an invitation to their address. */
function invitedOnly({ db }: Services): BetterAuthOptions {
  return {
    user: {
      modelName: 'people',
      async validateUserInfo({ user, source }, context) {
        if (source.action !== 'create-user') return;
        if (invites(await findInvitation(db, context.getCookie(INVITATION_COOKIE)), user.email)) return;
        return {
          error: 'not_invited',
          errorDescription: 'Signing up takes an invitation to this email address.',
        };
      },
    },
    databaseHooks: {
      user: {
        create: {
          async before(user, context) {
            const invitation = await findInvitation(db, context?.getCookie(INVITATION_COOKIE));
            return {
              data: { ...user, emailVerified: user.emailVerified || invitation?.provesEmail === true },
            };
          },
        },
      },
    },
  };
}

export function createAuth(services: Services): Auth {
  const { db, settings, vault, log } = services;
  const social = socialProviders(settings);
  const trustedProxies = settings.TENON_TRUSTED_PROXIES;
  const options: BetterAuthOptions = {
    ...emailMethods(services),
    ...invitedOnly(services),
    socialProviders: social,
    baseURL: settings.TENON_PUBLIC_URL,
    basePath: '/auth',
    secret: vault.digest('sign-in', 'secret'),
    database: { db, type: 'postgres' },
    session: { modelName: 'signInSessions', expiresIn: 14 * 86_400, disableSessionRefresh: true },
    account: { modelName: 'signInMethods', encryptOAuthTokens: true },
    verification: { modelName: 'signInChallenges', storeIdentifier: 'hashed' },
    trustedOrigins: (request) =>
      ownOrigins(settings, request?.headers.get('origin'), request?.headers.get('host')),
    rateLimit: {
      enabled: true,
      customRules: {
        '/sign-in/email': { window: 60, max: 10 },
        '/sign-in/social': { window: 60, max: 30 },
        '/sign-up/email': { window: 60, max: 30 },
      },
    },
    advanced: {
      cookiePrefix: 'tenon',
      // The default depends on NODE_ENV.
      disableOriginCheck: false,
      ipAddress: { trustedProxies },
      // Its check looks for camelCase columns, which the query builder turns into snake_case.
      database: { validateSchema: false, generateId: ({ model }) => newId(model) },
    },
    hooks: {
      after: createAuthMiddleware(async ({ path, context }) => {
        if (path !== '/change-password' || isAPIError(context.returned)) return;
        await auditPassword(db, (context.returned as { user: { id: string } }).user.id, 'changed');
      }),
    },
    // Unless thrown, an unexpected error is printed whole, outside the log, and answered with an empty 500.
    onAPIError: { errorURL: '/sign-in', throw: true },
    telemetry: { enabled: false },
    logger: { log: (level, message) => log[level === 'error' ? 'warn' : 'debug'](`sign-in: ${message}`) },
  };
  const auth = betterAuth(options);

  return {
    methods: { email: !!settings.TENON_SMTP_URL, social: Object.keys(social) as Auth['methods']['social'] },
    handle(request, path, body) {
      const headers = fromNodeHeaders(request.headers);
      // Attempts are counted by address, and only a named proxy may say whose they are.
      if (trustedProxies.length === 0) headers.delete('x-forwarded-for');
      headers.append('x-forwarded-for', request.socket.remoteAddress ?? '');
      return auth.handler(
        new Request(settings.TENON_PUBLIC_URL + path, { method: request.method, headers, body }),
      );
    },
    async personOf(request) {
      const user = (await auth.api.getSession({ headers: fromNodeHeaders(request.headers) }))?.user;
      return user ? { id: user.id, name: user.name, email: user.email } : null;
    },
    invitationTokenOf: (request) => parseCookies(request.headers.cookie ?? '').get(INVITATION_COOKIE),
  };
}
