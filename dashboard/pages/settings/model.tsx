import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Request } from '../../../sdk/contracts/operations.ts';
import { Facts } from '../../../widget/ui/data.tsx';
import { FormButton } from '../../../widget/ui/dialog.tsx';
import { SelectField, TextField } from '../../../widget/ui/form.tsx';
import { Loaded } from '../../../widget/ui/states.tsx';
import { Card, Notice } from '../../../widget/ui/surfaces.tsx';
import { useOperation, useSession } from '../../api.ts';

type Provider = Request<'configure-provider'>['provider'];

const providerNames: Record<Provider, string> = {
  openai: 'OpenAI (Responses API)',
  anthropic: 'Anthropic',
  'openai-chat': 'Chat Completions (Ollama, vLLM and others)',
};

function ConfigureProvider({ onSaved }: { onSaved(): void }): VNode {
  const { call } = useSession();
  const [provider, setProvider] = useState<Provider>('openai');
  function save({ name = '', ...optional }: Record<string, string>): Promise<void> {
    const given = Object.entries(optional).filter(([, value]) => value.trim());
    return call('configure-provider', { ...Object.fromEntries(given), provider, name }).then(onSaved);
  }
  return (
    <FormButton
      variant="primary"
      text="Set a provider"
      submit="Save"
      title="Use your own provider"
      onSubmit={save}
    >
      <SelectField label="Provider" options={providerNames} value={provider} onValue={setProvider} />
      <TextField label="Model" name="name" note="It writes tools' code and answers as an agent." required />
      <div class="columns">
        <TextField label="Planner" name="planner" placeholder="The same model" />
        <TextField label="Reviewer" name="reviewer" placeholder="The planner" />
      </div>
      <TextField
        label="API key"
        name="apiKey"
        type="password"
        autocomplete="new-password"
        note="Stored encrypted, and never shown again."
      />
      <TextField label="Base URL" name="baseUrl" type="url" placeholder="The provider's own" />
    </FormButton>
  );
}

export function ModelTab(): VNode {
  const { call, can } = useSession();
  const query = useOperation('authoring/provider-status', {});
  const actions = (
    <>
      {query.data?.source === 'account' && (
        <FormButton
          variant="danger"
          text="Remove"
          title="Remove your provider?"
          onSubmit={() => call('remove-provider', {}).then(query.reload)}
        >
          <p>Its key is erased. Agents and generation then use the platform's model, if the plan has it.</p>
        </FormButton>
      )}
      <ConfigureProvider onSaved={query.reload} />
    </>
  );
  return (
    <Card
      title="Model provider"
      note="Agents and tool generation need one. Importing and running tools do not."
      actions={can('account') && actions}
    >
      <Loaded query={query}>
        {({ source, provider, models, message }) =>
          provider && models ? (
            <Facts
              items={{
                Key: source === 'account' ? "This account's own" : "The platform's",
                Provider: providerNames[provider],
                Model: <code>{models.coder}</code>,
                Planner: <code>{models.planner}</code>,
                Reviewer: <code>{models.reviewer}</code>,
              }}
            />
          ) : (
            <Notice tone="warn">{message}</Notice>
          )
        }
      </Loaded>
    </Card>
  );
}
