import { FileJson, Sparkles, type LucideIcon } from 'lucide-preact';
import type { VNode } from 'preact';
import { useId, useState } from 'preact/hooks';
import type { ImportReport } from '../../../sdk/contracts/operations/openapi.ts';
import { Card, Emblem } from '../../ui/surfaces.tsx';
import { useBuilder } from '../context.ts';
import { Conversation } from '../generation/conversation.tsx';
import { useGeneration } from '../generation/use-generation.ts';
import { Back, Heading } from '../parts/heading.tsx';
import { ImportApi } from './import-api.tsx';

type Way = 'describe' | 'import';

const ways: [Way, LucideIcon, string, string][] = [
  ['describe', Sparkles, 'Describe it', 'Say what you need, and AI builds it from the documentation.'],
  ['import', FileJson, 'Import an API', 'Pick operations from an OpenAPI or Swagger description.'],
];

export function NewTool({
  onCreated,
  onBack,
}: {
  onCreated(id: string, report?: ImportReport): void;
  onBack(): void;
}): VNode {
  const { provider } = useBuilder();
  const group = useId();
  const [way, setWay] = useState<Way>(provider.configured ? 'describe' : 'import');
  const generation = useGeneration(undefined, onCreated);
  return (
    <>
      <Back onBack={onBack} />
      <Heading title="New tool" note="Nothing reaches your agent until you have tested and published it." />
      <div class="stack">
        <div class="columns ways" role="radiogroup" aria-label="How to start">
          {ways.map(([value, icon, title, note]) => (
            <label key={value} class="way">
              <Emblem icon={icon} tone={way === value ? 'accent' : 'neutral'} />
              <span class="grow">
                <strong>{title}</strong>
                <span class="muted small">{note}</span>
              </span>
              <input type="radio" name={group} checked={way === value} onChange={() => setWay(value)} />
            </label>
          ))}
        </div>
        <div hidden={way !== 'describe'}>
          <Card>
            <Conversation isNew generation={generation} />
          </Card>
        </div>
        <div hidden={way !== 'import'}>
          <ImportApi onImported={(imported) => onCreated(imported.implementationId!, imported)} />
        </div>
      </div>
    </>
  );
}
