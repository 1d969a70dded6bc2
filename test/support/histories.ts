import type { Services } from '../../activities/services.ts';

/** Everything that Temporal holds for these workflows, with payloads decoded, to search for what must not be there. */
export async function historyText({ temporal }: Services, workflowIds: string[]) {
  const histories = await Promise.all(
    workflowIds.map((id) => temporal.workflow.getHandle(id).fetchHistory()),
  );
  const decode = (value: unknown): string => {
    if (value instanceof Uint8Array) return Buffer.from(value).toString();
    return typeof value === 'object' && value ? Object.values(value).map(decode).join(' ') : String(value);
  };
  return decode(histories);
}
