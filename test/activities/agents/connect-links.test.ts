import { expect, test } from 'vitest';
import { publishAgent } from '../../support/agents.ts';
import { playTurns } from '../../support/toolbox.ts';
import { extras } from '../../../activities/agents/memory.ts';
import { connect, connectedTool, oauthTool, tenon } from '../../support/oauth-tools.ts';

test('a user who has not connected gets a link that the model never sees, and it connects only that user', async () => {
  await connectedTool(oauthTool({ per: 'user' }));
  const agentId = await publishAgent(tenon.owner, { tenantTools: ['tools'] });
  const as = (id: string) => playTurns(tenon, { agentId, endUser: { id } });
  const ada = await as('ada');
  const outcome = await ada.call('call');
  await ada.call('call');
  const links = extras(ada.memory, 'completed').connect_links;
  expect(links).toEqual([
    { label: 'Example', url: expect.any(String), reconnect: false, expires_at: expect.any(String) },
  ]);
  expect(outcome.errorCode).toBe('CONNECTION_REQUIRED');
  expect(outcome.output).not.toContain(tenon.url);

  expect(await connect(links[0])).toBe('#connected');
  expect(await ada.call('call')).toMatchObject({ isError: false });
  expect(await (await as('bob')).call('call')).toMatchObject({ errorCode: 'CONNECTION_REQUIRED' });

  const nobody = await playTurns(tenon, { agentId });
  expect(await nobody.call('call')).toMatchObject({ errorCode: 'CREDENTIAL_UNAVAILABLE' });
  expect(extras(nobody.memory, 'completed').connect_links).toEqual([]);
});
