import { generate } from 'selfsigned';

const options = { keyType: 'ec', algorithm: 'sha256', notBeforeDate: new Date(Date.now() - 60_000) } as const;

export async function createAuthority() {
  const pems = await generate([{ name: 'commonName', value: 'Tenon test authority' }], {
    ...options,
    extensions: [
      { name: 'basicConstraints', cA: true, critical: true },
      { name: 'keyUsage', keyCertSign: true, critical: true },
    ],
  });
  return { key: pems.private, cert: pems.cert };
}

/** A certificate for these hosts, by default from the authority that every test process trusts. */
export async function issueCertificate(hosts: string[], ca = JSON.parse(process.env.TEST_AUTHORITY!)) {
  const pems = await generate([{ name: 'commonName', value: hosts[0] }], {
    ...options,
    ca,
    extensions: [{ name: 'subjectAltName', altNames: hosts.map((value) => ({ type: 2, value })) }],
  });
  return { key: pems.private, cert: pems.cert };
}
