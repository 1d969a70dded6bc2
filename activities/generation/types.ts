import type { Artifact } from '../../sdk/contracts/artifact.ts';
import type { Validation } from '../../sdk/contracts/draft.ts';
import type { Contract } from '../../sdk/contracts/extension.ts';
import type { DocumentationSource } from '../../sdk/contracts/generation.ts';
import type { SessionState } from '../../sdk/contracts/operations/authoring.ts';
import type { Actor } from '../accounts/audit.ts';
import type { Reading } from '../documentation/material.ts';
import type { ExecutorServices } from '../executor/execute.ts';
import type { Owner } from '../implementations/known-secrets.ts';
import type { Models, StageModels } from '../models/types.ts';
import type { SessionRow } from './tables.ts';

export interface GenerationServices extends ExecutorServices {
  models: Models;
}

/** What a turn was started with. It holds no vault or config value. */
export interface TurnRequest {
  actor: Actor;
  documentation: string[];
  models: StageModels;
  sessionRevision: number;
  draft?: { implementationId: string; revision: number };
  /** The draft's latest tests, with the failures that the user asked to have fixed. */
  tests: string[];
}

export interface Turn extends TurnRequest {
  id: string;
  session: Omit<SessionRow, 'documentation'>;
  owner: Owner;
  contract: Contract;
  /** The session's messages, and then the new one. */
  messages: SessionState['messages'];
  /** The draft that the turn started from. */
  current?: Artifact;
}

export interface Library {
  documentation: string[];
  sources: DocumentationSource[];
}

/** An artifact that lacks only the code of its written tools. */
export interface Blueprint {
  artifact: Artifact;
  /** The importer's module, if an OpenAPI file is used. */
  importedCode?: string;
  /** For the user, once the draft is saved. */
  reply: string;
  /** Assertions of the current draft that the plan drops, with its reasons, for the reviewer. */
  dropped: string[];
}

/** What each stage leaves for the later ones. */
export interface Products {
  documentation: Library;
  selection: Reading[];
  plan: Blueprint;
  /** The coder's module, or null when every tool is imported. */
  code: string | null;
  validation: { artifact: Artifact; transcript: string };
  review: null;
}

export interface StepOutcome<Product> {
  product?: Product;
  fault?: Validation;
  /** The model's answer, if it is worth asking again with the fault. */
  retryWith?: string;
}
