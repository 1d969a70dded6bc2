/** Calls Tally's own backend. Resolves with nothing if nobody is signed in. */
export async function api<Answer>(path: string, method: 'GET' | 'POST' = 'GET'): Promise<Answer | undefined> {
  const reply = await fetch(`/api/${path}`, { method });
  if (reply.status === 401) return undefined;
  if (!reply.ok) throw new Error(`${path} answered ${reply.status}.`);
  return reply.json();
}
