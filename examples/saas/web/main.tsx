import { render, type VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Session, User } from '../model.ts';
import { api } from './api.ts';
import { mountAssistant } from './assistant.ts';
import { CustomTools } from './custom-tools.tsx';
import { Invoices } from './invoices.tsx';

const pages = [
  {
    path: '/',
    title: 'Invoices',
    summary: 'Filter the list yourself, or ask the assistant to.',
    Page: Invoices,
  },
  {
    path: '/tools',
    title: 'Custom tools',
    summary: 'Connect the other services you use, and the assistant can act in them too.',
    Page: CustomTools,
  },
];

async function changeUser(path: string): Promise<void> {
  await api(path, 'POST');
  location.assign('/');
}

function Person({ user }: { user: User }): VNode {
  return (
    <span class="person">
      <span class="avatar" aria-hidden="true">
        {user.name[0]}
      </span>
      <span>
        <b>{user.name}</b> <small>{user.company}</small>
      </span>
    </span>
  );
}

function SignIn({ users }: { users: User[] }): VNode {
  return (
    <main class="card sign-in">
      <div class="brand">Tally</div>
      <h1>Sign in</h1>
      <p class="muted">Each company has its own invoices, tools and conversations.</p>
      {users.map((user) => (
        <button onClick={() => changeUser(`sign-in/${user.id}`)}>
          <Person user={user} />
        </button>
      ))}
    </main>
  );
}

function App({ session }: { session: Session }): VNode {
  const current = pages.find(({ path }) => path === location.pathname) ?? pages[0]!;

  useEffect(() => {
    const assistant = mountAssistant(session);
    return () => void assistant.then((widget) => widget.destroy());
  }, [session]);

  return (
    <div class="app">
      <header>
        <div class="brand">Tally</div>
        <nav>
          {pages.map((page) => (
            <a href={page.path} aria-current={page === current ? 'page' : undefined}>
              {page.title}
            </a>
          ))}
        </nav>
        <Person user={session.user} />
        <button onClick={() => changeUser('sign-out')}>Sign out</button>
      </header>
      <main>
        <div>
          <h1>{current.title}</h1>
          <p class="muted">{current.summary}</p>
        </div>
        {!session.hasModel && (
          <p class="card note">
            <b>Chat, and making a tool from a description, need a model.</b> Start the example again with{' '}
            <code>TENON_MODEL=openai:gpt-5.4</code> and <code>OPENAI_API_KEY</code> set.
          </p>
        )}
        <current.Page session={session} />
      </main>
    </div>
  );
}

const session = await api<Session>('session');
render(session ? <App session={session} /> : <SignIn users={(await api<User[]>('users'))!} />, document.body);
