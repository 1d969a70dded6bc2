import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { AgentDefinition } from '../../../sdk/contracts/agent.ts';
import { Button } from '../../../widget/ui/button.tsx';
import { Checkbox, Form, Submit, TextArea, TextField } from '../../../widget/ui/form.tsx';
import { Loaded } from '../../../widget/ui/states.tsx';
import { Card } from '../../../widget/ui/surfaces.tsx';
import { useOperation, useSession } from '../../api.ts';
import { pathTo } from '../../parts/links.tsx';
import { ActionsCard } from './actions.tsx';
import type { AgentProps } from './types.ts';

type Limit = keyof AgentDefinition['limits'];

interface Editing {
  definition: AgentDefinition;
  edit(changes: Partial<AgentDefinition>): void;
}

const limitNames: Record<Limit, string> = {
  maxSteps: 'Model calls in a turn',
  maxOutputTokens: 'Output tokens',
  toolResultCharacters: 'Characters of tool results',
  offeredTools: 'Tools offered at once',
};

function TenantTools({ definition: { tenantTools }, edit }: Editing): VNode {
  return (
    <Card
      title="Tenants' own tools"
      note="The agent also gets what the current tenant has published in these extensions."
    >
      <Loaded query={useOperation('extensions/list', {})}>
        {(contracts) => {
          const keys = new Set([
            ...contracts.filter(({ usage }) => usage === 'ai-tools').map(({ key }) => key),
            ...tenantTools,
          ]);
          if (keys.size === 0)
            return (
              <p class="muted">
                There is no <a href="/extensions">extension</a> for tools yet.
              </p>
            );
          return [...keys].map((key) => (
            <Checkbox
              key={key}
              label={key}
              checked={tenantTools.includes(key)}
              onValue={(isOn) =>
                edit({
                  tenantTools: isOn ? [...tenantTools, key] : tenantTools.filter((other) => other !== key),
                })
              }
            />
          ));
        }}
      </Loaded>
    </Card>
  );
}

function Limits({ definition: { limits }, edit }: Editing): VNode {
  return (
    <Card title="Limits">
      {(Object.keys(limitNames) as Limit[]).map((limit) => (
        <TextField
          key={limit}
          label={limitNames[limit]}
          name={`limits.${limit}`}
          type="number"
          placeholder="The default"
          value={limits[limit] ?? ''}
          onValue={(text) => edit({ limits: { ...limits, [limit]: text ? Number(text) : undefined } })}
        />
      ))}
    </Card>
  );
}

export function DefinitionTab({
  agent,
  edited,
  onEdit,
  onChange,
}: AgentProps & { edited?: AgentDefinition; onEdit(edited?: AgentDefinition): void }): VNode {
  const { call, can } = useSession();
  const { route } = useLocation();
  const definition = edited ?? agent.definition;
  const edit: Editing['edit'] = (changes) => onEdit({ ...definition, ...changes });
  async function save(): Promise<void> {
    const allowedOrigins = definition.allowedOrigins.flatMap((line) => line.split(/[\s,]+/)).filter(Boolean);
    await call('agents/save', {
      ...definition,
      allowedOrigins,
      agentId: agent.agentId,
      expectedRevision: agent.latestRevision,
    });
    onEdit(undefined);
    onChange();
    route(`${pathTo('agents', agent.agentId)}/review`);
  }
  return (
    <fieldset class="split" disabled={!can('account')}>
      <Form onSubmit={save}>
        <Card>
          <div class="columns">
            <TextField
              label="Name"
              name="name"
              value={definition.name ?? ''}
              onValue={(name) => edit({ name: name || undefined })}
            />
            <TextField
              label="Model"
              name="model"
              placeholder="The account's model"
              value={definition.model ?? ''}
              onValue={(model) => edit({ model: model.trim() || undefined })}
            />
          </div>
          <TextArea
            label="Instructions"
            name="instructions"
            rows={7}
            value={definition.instructions}
            onValue={(instructions) => edit({ instructions })}
          />
          <TextArea
            mono
            label="Allowed origins"
            name="allowedOrigins"
            rows={2}
            placeholder="https://app.example.com"
            note="The sites that may show the chat, one to a line."
            value={definition.allowedOrigins.join('\n')}
            onValue={(text) => edit({ allowedOrigins: text.split('\n') })}
          />
        </Card>
        <ActionsCard actions={definition.actions} onActions={(actions) => edit({ actions })} />
        <Submit
          disabled={!edited}
          beside={edited && <Button onClick={() => onEdit(undefined)}>Discard</Button>}
        >
          Save and review
        </Submit>
      </Form>
      <div class="stack">
        <TenantTools definition={definition} edit={edit} />
        <Limits definition={definition} edit={edit} />
      </div>
    </fieldset>
  );
}
