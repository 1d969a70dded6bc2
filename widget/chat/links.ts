/** The address, if following it can only open a page or start a mail or a call. */
export function safeAddress(address: string | null | undefined, base: string): URL | undefined {
  const url = address ? URL.parse(address, base) : null;
  return url && /^(https?|mailto|tel):$/.test(url.protocol) ? url : undefined;
}

/** The attributes of a link, or nothing for an unsafe one. Another site opens in a new tab and gets no referrer. */
export function linkTo(
  address: string | null | undefined,
): { href: string; target?: string; rel: string } | undefined {
  const url = safeAddress(address, location.href);
  return (
    url && {
      href: url.href,
      target: url.origin === location.origin ? undefined : '_blank',
      rel: 'noreferrer',
    }
  );
}
