import type { Platform } from '../../infra/platform.ts';
import { ATTENDED } from '../../infra/temporal/roll-call.ts';
import type { Sweep } from '../../infra/temporal/sweeper.ts';
import { abandonTurn } from './finish.ts';
import type { TurnServices } from './types.ts';

export const turnSweep: Sweep<TurnServices> = {
  async findOpen({ db }, before) {
    const rows = await db
      .selectFrom('responses')
      .select('id')
      .where('completedAt', 'is', null)
      .where('createdAt', '<', before)
      .execute();
    return rows.map(({ id }) => id);
  },
  settle: async (services, id) => void (await abandonTurn(services, id)),
};

const FIND_UNATTENDED = `
  with attended as (${ATTENDED})
  select id from responses where completed_at is null
  except select id from attended
  except select parent_id from calls where id = any(array(select id from attended))`;

/** Running turns on which no worker works, itself or through an application call. */
export async function findUnattendedTurns({ prepared }: Platform, own: string[]): Promise<string[]> {
  return (await prepared<{ id: string }>(FIND_UNATTENDED, [own])).map(({ id }) => id);
}

const ERASE_EXPIRED = `
  with unstored as (
    update responses set result = null, event_count = 0
    where not stored and event_count > 0 and completed_at < now() - interval '30 seconds' returning id
  ), events as (
    delete from response_events where response_id in (select id from unstored)
  ), payloads as (
    update calls set erased = true where parent_id in (select id from unstored)
  )
  delete from approvals where expires_at < now()`;

/** Erases approvals that nobody answered, and the output and the calls' content of turns that were not to be stored. */
export async function eraseExpired({ prepared }: Platform): Promise<void> {
  await prepared(ERASE_EXPIRED, []);
}
