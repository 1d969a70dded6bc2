// The types of `@tenon/sdk/chat`, whose code is built from widget/chat.
import type { ChatModule } from './options.ts';

export declare const startChat: ChatModule['startChat'];
