// The JSON that the page reads, as far as it reads it. docs/output.md explains the keys.

type Ref = { group: string; kind: string; namespace: string; name: string };
type Declarer = Ref & { line?: number };
type Gap = { group: string; kind: string; namespace: string; reason: string; detail: string };
type Coverage = { complete: boolean; gaps: Gap[]; context?: string; snapshotTime?: string };
type Writer = { manager: string; actor: string; time?: string; subresource?: string; user?: string };
type Health = {
  state: string;
  reason?: string;
  message?: string;
  from?: Ref;
  container?: string;
  path?: string;
  hint?: string;
  conditions?: string[];
  facts?: string[];
};

type Link = Ref & { read: string; parent: Ref; path: string; depth: number };

type Entry = Ref & {
  time: string;
  since?: string;
  source: string;
  summary: string;
  by: Writer[];
  fields: { path: string; before?: unknown; after?: unknown; masked?: boolean }[];
  objects?: Entry[];
};
type Timeline = Coverage & {
  covers: { source: string; from: string; to: string; detail: string }[];
  truncated: boolean;
  entries: Entry[];
};

type Release = {
  healthy: boolean;
  status: string;
  revision: number;
  comparedRevision: number;
  updated?: string;
  chart: string;
  description: string;
};
type Row = Ref & {
  verdict: string;
  fields: number;
  by?: Writer;
  alsoBy?: Writer[];
  detail?: string;
  note?: string;
  declaredBy?: Declarer;
  health?: Health;
  release?: Release;
  members?: number;
  digest: string;
};
type Freshness = { current: boolean; confirmedAt?: string; reason?: string };
type Summary = { ignored?: number; accepted?: number; unclassed?: number; unmanaged?: number };
type KindNames = { group: string; kind: string; names: string[] };
type Heading = Coverage & {
  freshness: Freshness;
  summary: Summary;
  unused: string[];
  unreadRules?: string[];
  remarks?: string[];
  kinds: KindNames[];
};
type Overview = Heading & { user?: string; objects: Row[] };
type Change = Heading & { changed: Row[]; removed: Ref[] };
type Undeclared = Coverage & { total: number; objects: Ref[] };

type Field = {
  path: string;
  change: string;
  declared?: unknown;
  live?: unknown;
  masked?: boolean;
  origin: string;
  by?: Writer[];
  onUpgrade?: string;
  ignoredBy?: string;
  note?: string;
};
type Held = { path: string; by: Writer[]; accepted?: boolean };
type Compared = Ref & {
  verdict: string;
  declaredBy: Declarer;
  by?: Writer[];
  fields: Field[];
  unclassed?: Field[];
  ignoredFields?: Field[];
  held?: Held[];
  detail?: string;
  note?: string;
  ignored?: number;
  accepted?: number;
};
type Subject = Ref & { read: string; suggestion?: Ref };
type OwnerLink = Ref & { of: Ref; outcome: string; detail?: string };
type Manager = Ref & { of: Ref; evidence: string; check?: string };
type Members = { state: string; missing: number; withheld: number; unknown: number };
type TreeNode = Ref & { via: string; parent: Ref; health: Health; list?: Members };
type Victim = Ref & { via?: string; parent?: Ref };
type Orphan = Ref & { reason: string; owners?: OwnerLink[]; manager?: Ref; finalizers?: string[] };

type Answers = {
  drift: Coverage & { objects: Compared[]; sourceFlags?: string[] };
  status: Coverage & { objects: (Subject & { health: Health })[] };
  why: Coverage & {
    subject: Subject;
    chain: Ref[];
    end?: string;
    stoppedAt?: OwnerLink;
    otherOwners?: OwnerLink[];
    manager?: Manager | null;
    madeBy?: Writer;
    conflicts?: Manager[];
    unreadableLists?: Ref[];
  };
  tree: Coverage & {
    subject: Subject;
    health?: Health;
    list?: Members;
    nodes: TreeNode[];
    uses?: Link[];
    usedBy?: Link[];
  };
  impact: Coverage & {
    subject: Subject;
    breaks?: (Ref & { path: string; needs: Ref; when: string })[];
    knownReferrers?: { kind: string }[];
    unsearched?: { kind: string }[];
    pruned?: Victim[];
    afterPruning?: Victim[];
    spared?: Ref[];
    deleted: Victim[];
    possible: Victim[];
    held: (Ref & { finalizers: string[] })[];
    warnings: (Ref & { message: string })[];
    waitingFor?: { finalizer?: string; message: string; objects: Ref[] }[];
  };
  orphans: Coverage & { namespace: string; examined: number; deployedElsewhere: number; objects: Orphan[] };
};
