import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { MountAgentOptions } from '../../sdk/widget/options.ts';
import type { Session } from './session/session.ts';
import type { Language } from './strings/language.ts';

export interface Chat extends Language {
  options: MountAgentOptions;
  session: Session;
}

export const ChatContext = createContext<Chat | undefined>(undefined);

export const useChat = (): Chat => useContext(ChatContext)!;
