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
  conditions?: string[];
  facts?: string[];
};

type Row = Ref & {
  verdict: string;
  fields: number;
  by?: Writer;
  declaredBy?: Declarer;
  health?: Health;
  digest: string;
};
type Freshness = { current: boolean; confirmedAt?: string };
type Overview = Coverage & { freshness: Freshness; objects: Row[] };
type Change = Coverage & { freshness: Freshness; changed: Row[]; removed: Ref[] };

type Field = {
  path: string;
  change: string;
  declared?: unknown;
  live?: unknown;
  masked?: boolean;
  origin: string;
  by?: Writer[];
  onUpgrade?: string;
  note?: string;
};
type Compared = Ref & {
  verdict: string;
  declaredBy: Declarer;
  fields: Field[];
  detail?: string;
  note?: string;
  ignored?: number;
  accepted?: number;
};
type Subject = Ref & { read: string; suggestion?: Ref };
type OwnerLink = Ref & { of: Ref; outcome?: string; detail?: string };
type Manager = Ref & { of: Ref; evidence: string; check?: string };
type Members = { state: string; missing: number; withheld: number; unknown: number };
type TreeNode = Ref & { via: string; parent: Ref; health: Health; list?: Members };
type Victim = Ref & { via: string; parent: Ref };
type Orphan = Ref & { reason: string; owners?: OwnerLink[]; manager?: Ref; finalizers?: string[] };

type Answers = {
  drift: Coverage & { objects: Compared[] };
  status: Coverage & { objects: (Subject & { health: Health })[] };
  why: Coverage & {
    subject: Subject;
    chain: Ref[];
    end?: string;
    stoppedAt?: OwnerLink;
    otherOwners?: OwnerLink[];
    manager?: Manager | null;
    conflicts?: Manager[];
    unreadableLists?: Ref[];
  };
  tree: Coverage & { subject: Subject; health?: Health; list?: Members; nodes: TreeNode[] };
  impact: Coverage & {
    subject: Subject;
    deleted: Victim[];
    possible: Victim[];
    held: (Ref & { finalizers: string[] })[];
    warnings: (Ref & { message: string })[];
    waitingFor?: { finalizer?: string; message: string; objects: Ref[] }[];
  };
  orphans: Coverage & { examined: number; deployedElsewhere: number; objects: Orphan[] };
};
