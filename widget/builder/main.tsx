import { render, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { BuilderModule } from '../../sdk/widget/mount-tool-builder.ts';
import { callWithToken } from './renewing-token.ts';
import styles from './styles/embedded.css?inline';
import { ToolBuilder, type ToolBuilderProps } from './tool-builder.tsx';

// For pages with no bundler, which import it from this file's address.
export { mountToolBuilder } from '../../sdk/widget/mount-tool-builder.ts';

/** The host's address bar is its own, so the place is kept here. */
function Embedded(props: Pick<ToolBuilderProps, 'call' | 'onChange'>): VNode {
  const [implementationId, setImplementationId] = useState<string>();
  return <ToolBuilder {...props} implementationId={implementationId} onNavigate={setImplementationId} />;
}

export const startBuilder: BuilderModule['startBuilder'] = ({
  baseUrl,
  container,
  getToken,
  theme,
  onChange,
}) => {
  const host = document.createElement('tenon-builder');
  if (theme) host.style.colorScheme = theme === 'system' ? 'light dark' : theme;
  const root = host.attachShadow({ mode: 'open' });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(styles);
  root.adoptedStyleSheets = [sheet];
  container.append(host);
  render(<Embedded call={callWithToken(baseUrl, getToken)} onChange={onChange} />, root);
  return {
    destroy() {
      render(null, root);
      host.remove();
    },
  };
};
