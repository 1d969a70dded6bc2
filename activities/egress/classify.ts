import ipaddr from 'ipaddr.js';

export type Verdict =
  | 'public'
  | 'loopback'
  | 'private'
  | 'link-local'
  | 'unspecified'
  | 'multicast'
  | 'translated'
  | 'reserved'
  | 'invalid';

const verdictOfRange: Record<string, Verdict> = {
  unicast: 'public',
  loopback: 'loopback',
  private: 'private',
  uniqueLocal: 'private',
  carrierGradeNat: 'private',
  deprecatedSiteLocal: 'private',
  linkLocal: 'link-local',
  unspecified: 'unspecified',
  multicast: 'multicast',
  broadcast: 'multicast',
  rfc6145: 'translated',
  rfc6052: 'translated',
  '6to4': 'translated',
  teredo: 'translated',
};

const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR('2000::/3');
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');
/** Azure serves each machine's own configuration here, from inside public address space. */
const AZURE_PLATFORM = '168.63.129.16';

/** Says what kind of address this is. Only `public` may be dialled without a route. */
export function classifyAddress(text: string): Verdict {
  if (!ipaddr.isValid(text)) return 'invalid';
  let address = ipaddr.process(text);
  // An IPv6-only network reaches every IPv4 host this way, so the host inside decides.
  if (address instanceof ipaddr.IPv6 && address.match(NAT64)) {
    address = ipaddr.fromByteArray(address.toByteArray().slice(12));
  }
  const verdict = verdictOfRange[address.range()] ?? 'reserved';
  if (verdict !== 'public') return verdict;
  if (address instanceof ipaddr.IPv6) return address.match(GLOBAL_UNICAST) ? 'public' : 'reserved';
  return address.toString() === AZURE_PLATFORM ? 'link-local' : 'public';
}
