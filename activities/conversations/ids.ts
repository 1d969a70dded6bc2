const prefixes = {
  message: 'msg',
  reasoning: 'rs',
  function_call: 'fc',
  mcp_call: 'mcp',
  mcp_approval_request: 'mcpr',
} as const;

type ItemType = keyof typeof prefixes;

/** An item's id holds its response's, so that a reference to the item needs no index. */
export function itemIdOf(type: ItemType, responseId: string, index: number): string {
  return `${responseId.replace('resp', prefixes[type])}_${index}`;
}

export function responseIdOf(itemId: string): string {
  return `resp_${itemId.split('_')[1]}`;
}

export function indexOfItem(itemId: string): number {
  return Number(itemId.split('_')[2]);
}

/** The idempotency key of the call at this place in a response's output. */
export function callKeyOf(responseId: string, index: number): string {
  return `${responseId}:${index}`;
}

export function isItemOf(type: ItemType, itemId: string | undefined): boolean {
  return itemId?.startsWith(`${prefixes[type]}_`) ?? false;
}
