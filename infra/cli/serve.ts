import { ownerLink } from '../../activities/members/invitations.ts';
import { startLocalServices } from '../local/stack.ts';
import { startProcess, type ProcessRole, type TenonProcess } from './process.ts';

/** Resolves at the first request to stop. Later ones are ignored: npm passes Ctrl-C on a second time. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => resolve());
  });
}

async function announce(
  { services, accountId, ownerKey }: TenonProcess,
  roles: ProcessRole[],
): Promise<void> {
  const { settings } = services;
  const link = roles.includes('api') ? await ownerLink(services, accountId) : undefined;
  const database = URL.parse(settings.DATABASE_URL!);
  const facts = {
    API: roles.includes('api') ? settings.TENON_PUBLIC_URL : undefined,
    Dashboard: link
      ? `${link}  (creates the owner, once)`
      : roles.includes('api') && settings.TENON_PUBLIC_URL,
    'Temporal UI': settings.TENON_TEMPORAL_UI_URL,
    Temporal: settings.TEMPORAL_ADDRESS,
    Postgres: database?.host,
    'Owner key': ownerKey && `${ownerKey}  (shown only now; TENON_OWNER_KEY sets another)`,
  };
  const lines = Object.entries(facts).flatMap(([name, value]) =>
    value ? [`  ${name.padEnd(13)}${value}`] : [],
  );
  console.log(['', `Tenon is ready (${roles.join(' and ')}).`, ...lines, ''].join('\n'));
}

/** Runs the given roles until asked to stop. With both, it also runs whichever services are not named. */
export async function serve(roles: ProcessRole[]): Promise<void> {
  const stop = stopRequested();
  await using local = roles.length > 1 ? await startLocalServices(process.env) : undefined;
  await using tenon = await startProcess(local?.environment ?? process.env, roles);
  await announce(tenon, roles);
  const failure = await Promise.race([stop, tenon.failed, ...(local ? [local.failed] : [])]);
  if (failure) throw failure;
  tenon.services.log.info('stopping, once the work in flight has ended');
}
