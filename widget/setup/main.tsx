import { render } from 'preact';
import { SetupPage } from './page.tsx';

function show(): void {
  const token = location.hash.slice(1);
  // The token must not stay in the address bar or the history.
  history.replaceState(null, '', location.pathname);
  render(null, document.body);
  render(<SetupPage token={token} />, document.body);
}

// A second link that is opened in the same tab changes only the fragment.
addEventListener('hashchange', show);
show();
