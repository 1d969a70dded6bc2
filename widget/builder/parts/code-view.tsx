import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { useQuery } from '../../ui/async.ts';
import { Loaded } from '../../ui/states.tsx';
import type { createEditor, EditorOptions } from '../editor.ts';

function Editor({ create, ...options }: EditorOptions & { create: typeof createEditor }): VNode {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const editor = create(host.current!.attachShadow({ mode: 'open' }), options);
    return () => editor.destroy();
  }, []);
  return <div ref={host} class="editor" />;
}

/** The editor keeps its own text from the first render on. To show another, change the `key`. */
export function CodeView(options: EditorOptions): VNode {
  const query = useQuery(() => import('../editor.ts'), []);
  return <Loaded query={query}>{(loaded) => <Editor create={loaded.createEditor} {...options} />}</Loaded>;
}
