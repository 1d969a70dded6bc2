import { ChevronLeft, Compass } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { TenonError } from '../../sdk/contracts/error.ts';
import type { Query } from '../../widget/ui/async.ts';
import { Empty, Loaded } from '../../widget/ui/states.tsx';
import { Card } from '../../widget/ui/surfaces.tsx';

/** What the address gives a page. Each is empty where it has none. */
export interface PageProps {
  id: string;
  tab: string;
}

type Parent = [title: string, href: string];

interface Frame {
  title: string;
  parent?: Parent;
  badges?: ComponentChildren;
  note?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, parent, badges, note, actions, children }: Frame): VNode {
  useEffect(() => void (document.title = `${title} · Tenon`), [title]);
  return (
    <div class="stack loose">
      <div class="page-head">
        <div class="stack tight grow">
          {parent && (
            <a class="parent-link" href={parent[1]}>
              <ChevronLeft />
              {parent[0]}
            </a>
          )}
          <div class="row">
            <h1>{title}</h1>
            {badges}
          </div>
          {note && <div class="muted">{note}</div>}
        </div>
        <div class="row">{actions}</div>
      </div>
      {children}
    </div>
  );
}

/** A page about one record, which takes its title from the record once that has loaded. */
export function RecordPage<Data>({
  query,
  noun,
  parent,
  children,
}: {
  query: Query<Data | null>;
  noun: string;
  parent: Parent;
  children(data: Data): VNode;
}): VNode {
  if (query.data) return children(query.data);
  const isMissing = query.data === null || (query.error as TenonError | undefined)?.code === 'NOT_FOUND';
  return (
    <Page title={noun} parent={parent}>
      {isMissing ? (
        <Card>
          <Empty icon={Compass} title={`There is no such ${noun.toLowerCase()}`}>
            It was deleted, or it belongs to another account.
          </Empty>
        </Card>
      ) : (
        <Loaded query={query}>{() => null}</Loaded>
      )}
    </Page>
  );
}

/** Each tab has its own address: `base`, then its title as a slug. The first tab has only `base`. */
export function Tabs({
  base,
  tab,
  tabs,
}: {
  base: string;
  tab: string;
  tabs: Record<string, ComponentChildren>;
}): VNode {
  const entries = Object.entries(tabs)
    .filter(([, content]) => content)
    .map(([title, content], index) => ({
      title,
      content,
      slug: index === 0 ? '' : title.toLowerCase().replaceAll(' ', '-'),
    }));
  const current = entries.find(({ slug }) => slug === tab) ?? entries[0]!;
  return (
    <>
      <nav class="tabs" aria-label="Sections">
        {entries.map(({ title, slug }) => (
          <a
            key={slug}
            href={base + (slug && `/${slug}`)}
            aria-current={slug === current.slug ? 'page' : undefined}
          >
            {title}
          </a>
        ))}
      </nav>
      <div key={current.slug} class="stack loose">
        {current.content}
      </div>
    </>
  );
}
