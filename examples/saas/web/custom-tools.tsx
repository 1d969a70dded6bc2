import { mountToolBuilder } from '@tenon/sdk';
import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Session } from '../model.ts';
import { api } from './api.ts';

async function getToken(): Promise<string> {
  const minted = await api<{ token: string }>('builder-token', 'POST');
  if (!minted) throw new Error('Sign in again.');
  return minted.token;
}

export function CustomTools({ session: { tenonUrl, sample } }: { session: Session }): VNode {
  const container = useRef<HTMLDivElement>(null);

  useEffect(() => {
    const builder = mountToolBuilder({ baseUrl: tenonUrl, container: container.current!, getToken });
    return () => void builder.then((mounted) => mounted.destroy());
  }, [tenonUrl]);

  return (
    <>
      <p class="card note">
        To try it, import <code>{sample.url}</code>. Its API key is <code>{sample.apiKey}</code>.
      </p>
      <div ref={container} />
    </>
  );
}
