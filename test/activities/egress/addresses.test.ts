import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { classifyAddress } from '../../../activities/egress/classify.ts';
import { publicLookup } from '../../../activities/egress/connect.ts';
import { checkUrl, parseRoutes } from '../../../activities/egress/routes.ts';

// Nothing in this file opens a socket or asks a name server.
const routes = parseRoutes('TENON_TENANT_ROUTES', 'api.test=10.0.0.5:8443, app.test=http://127.0.0.1:3000\n');

describe('classifyAddress', () => {
  test.each([
    ['public', ['93.184.216.34', '172.32.0.1', '2606:4700::1', '::ffff:93.184.216.34', '64:ff9b::5db8:d822']],
    ['loopback', ['127.0.0.1', '127.255.0.3', '::1', '::ffff:7f00:1', '64:ff9b::7f00:1']],
    ['private', ['10.0.0.1', '172.31.255.255', '192.168.1.1', '100.64.0.1', 'fd00::1', 'fec0::1']],
    ['link-local', ['169.254.169.254', '168.63.129.16', 'fe80::1']],
    ['unspecified', ['0.0.0.0', '0.1.2.3', '::']],
    ['multicast', ['224.0.0.1', '255.255.255.255', 'ff02::1']],
    ['translated', ['2002:7f00:1::', '2001::1', '64:ff9b:1::1']],
    ['reserved', ['192.0.2.1', '198.18.0.1', '240.0.0.1', '2001:db8::1', '4000::1']],
    ['invalid', ['', 'example.test', '256.0.0.1']],
  ])('%s', (verdict, addresses) => {
    expect(addresses.filter((address) => classifyAddress(address) !== verdict)).toEqual([]);
  });

  test('an IPv4 address has the same verdict inside IPv6', async () => {
    const property = fc.property(fc.ipV4(), (address) => {
      const verdict = classifyAddress(address);
      expect([`::ffff:${address}`, `64:ff9b::${address}`].map(classifyAddress)).toEqual([verdict, verdict]);
    });
    await fc.assert(property, { seed: 7, numRuns: 500 });
  });

  test('no address of a private block passes, however a URL spells it', async () => {
    const blocks = fc.constantFrom(
      [0x00, 8],
      [0x0a, 8],
      [0x7f, 8],
      [0xac1, 12],
      [0xc0a8, 16],
      [0xa9fe, 16],
      [0x191, 10],
    );
    const property = fc.property(blocks, fc.nat(), ([prefix, bits], rest) => {
      const number = prefix * 2 ** (32 - bits) + (rest % 2 ** (32 - bits));
      const dotted = [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join('.');
      for (const host of [
        dotted,
        `${number}`,
        `0x${number.toString(16)}`,
        `0${number.toString(8)}`,
        `[::ffff:${dotted}]`,
      ]) {
        expect(() => checkUrl(routes, `https://${host}/`)).toThrow('its address is');
      }
    });
    await fc.assert(property, { seed: 8, numRuns: 200 });
  });
});

describe('checkUrl', () => {
  test.each(['https://example.test/a', 'https://api.test/', 'https://api.test:8443/', 'http://app.test/'])(
    'allows %s',
    (url) => {
      expect(checkUrl(routes, url).href).toBe(url);
    },
  );

  test.each([
    ['http://example.test/', 'plain HTTP'],
    ['http://api.test/', 'plain HTTP'],
    ['https://example.test:8443/', 'not 443'],
    ['https://localhost/', 'localhost=127.0.0.1:443 to TENON_TENANT_ROUTES'],
    ['https://ada:secret@example.test/', 'user name'],
    ['ftp://example.test/', 'https://'],
  ])('refuses %s', (url, message) => {
    expect(() => checkUrl(routes, url)).toThrow(message);
  });
});

test.each(['api.test', '*.test=10.0.0.5:443', 'api.test=10.0.0.5/path', 'api.test=http://10.0.0.5:80'])(
  'the route %s stops the start',
  (text) => {
    expect(() => parseRoutes('TENON_TENANT_ROUTES', text)).toThrow('TENON_TENANT_ROUTES');
  },
);

test('a name is dialled only if every address that it has is public', async () => {
  const lookUp = (...addresses) =>
    new Promise((resolve) => {
      const lookup = publicLookup(routes, async () => addresses.map((address) => ({ address, family: 4 })));
      lookup('example.test', {}, (error, address) => resolve(error?.message ?? address));
    });
  expect(await lookUp('93.184.216.34')).toBe('93.184.216.34');
  expect(await lookUp('93.184.216.34', '10.0.0.1')).toContain('its address is private');
});
