import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { Connection } from '../sdk/connection.ts';
import type { TenonError } from '../sdk/contracts/error.ts';
import { rolesOf, SESSION_PREFIX, type Role } from '../sdk/contracts/operation.ts';
import type { OperationName, Output, Request } from '../sdk/contracts/operations.ts';
import type { Membership, SignInState } from '../sdk/contracts/operations/members.ts';
import type { Call } from '../widget/builder/context.ts';
import { useQuery, type Query } from '../widget/ui/async.ts';

const ACCOUNT_STORAGE = 'tenon.account';

/** Calls a sign-in route, with POST if there is a body. Tenon and better-auth each have their own shape of error. */
export async function auth<Answer>(route: string, body?: object): Promise<Answer> {
  const post = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  };
  const reply = await fetch(`/auth/${route}`, body && post);
  const answer = await reply.json().catch(() => ({ message: `Tenon answered ${reply.status}.` }));
  if (!reply.ok) throw new Error(answer.error?.message ?? answer.message);
  return answer;
}

export async function loadSignInState(): Promise<SignInState> {
  const token = location.pathname === '/join' && location.hash.slice(1);
  if (token) {
    await auth('invitation/open', { token });
    history.replaceState(null, '', '/join');
  }
  return auth('state');
}

export function rememberedAccount(): string | null {
  return localStorage.getItem(ACCOUNT_STORAGE);
}

/** Loads the page anew, so that nothing of the last account stays on it. */
export function enterAccount(accountId: string): void {
  localStorage.setItem(ACCOUNT_STORAGE, accountId);
  location.assign('/');
}

export async function signOut(): Promise<void> {
  await auth('sign-out', {});
  location.reload();
}

export interface Session {
  state: SignInState;
  person: NonNullable<SignInState['person']>;
  account: Membership;
  call: Call;
  can(role: Role): boolean;
  /** Reads the person and their accounts again. */
  refresh(): void;
}

export function openSession(given: Omit<Session, 'call' | 'can'>): Session {
  const connection = new Connection({ url: location.origin, token: SESSION_PREFIX + given.account.id });
  return {
    ...given,
    can: (role) => (rolesOf[given.account.role] as readonly Role[]).includes(role),
    call: (name, input, signal, delegatedToken) =>
      connection.request(name, input, { signal, delegatedToken }).catch((error: TenonError) => {
        if (error.code === 'UNAUTHORIZED' || error.code === 'PRODUCT_INACTIVE') given.refresh();
        throw error;
      }),
  };
}

export const SessionContext = createContext<Session>(undefined!);

export function useSession(): Session {
  return useContext(SessionContext);
}

/** One operation's answer, loaded again when the input changes. */
export function useOperation<Name extends OperationName>(
  name: Name,
  input: Request<Name>,
): Query<Output<Name>> {
  const { call } = useSession();
  return useQuery((signal) => call(name, input, signal), [name, JSON.stringify(input)]);
}
