import { useMutation, useQuery } from "@tanstack/react-query";
import { Plus, Trash2, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { useReadOnlyReason } from "@/components/client/session";
import { api, trpc } from "@/components/client/trpc";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Disclosure } from "@/components/ui/code";
import { Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import type { RouterOutputs } from "@/server/api/root";
import { counted } from "@/server/core/format";
import { Editor } from "./editor";

type Memory = RouterOutputs["agent"]["memory"]["read"];

const NOTE_HELP = "The model reads every note in every run, as something that it wrote itself.";

/** Shows the agent's memory, which a reset does not erase. */
export function MemoryCards(): ReactNode {
  const query = useQuery(trpc.agent.memory.read.queryOptions());
  return (
    <Loaded query={query}>
      {(memory) => (
        <>
          <Objectives memory={memory} />
          <Notes memory={memory} />
          <Snapshot memory={memory} />
          <RunCounter memory={memory} />
        </>
      )}
    </Loaded>
  );
}

function Text({ children, empty }: { children: string; empty: string }): ReactNode {
  return children ? (
    <p className="wrap-anywhere whitespace-pre-wrap text-[13px]">{children}</p>
  ) : (
    <p className="text-[13px] text-subtle">{empty}</p>
  );
}

function Objectives({ memory }: { memory: Memory }): ReactNode {
  const edit = (
    <Editor
      title="Edit objectives"
      description="Your standing instructions. They are in every request, and only you can change them. Limits belong in Settings, where they are enforced."
      label="Objectives"
      value={memory.objectives}
      maxCharacters={memory.limits.objectives_characters}
      save={(objectives, previous_objectives) =>
        api.agent.memory.update.mutate({ objectives, previous_objectives })
      }
    />
  );
  return (
    <Card title="Objectives" actions={edit}>
      <Text empty="None. Say here what the agent should aim for.">{memory.objectives}</Text>
    </Card>
  );
}

function Notes({ memory: { notes, forgotten_notes: forgotten, limits } }: { memory: Memory }): ReactNode {
  const add = (
    <Editor
      icon={Plus}
      title="Add a note"
      description={NOTE_HELP}
      label="Note"
      value=""
      maxCharacters={limits.note_characters}
      save={(text) => api.agent.memory.addNote.mutate({ text })}
    />
  );
  return (
    <Card title="Notes" description={`${notes.length} of ${limits.notes}`} actions={add} flush>
      {notes.length === 0 ? (
        <p className="p-4 text-[13px] text-subtle">None. The agent writes here what it must not forget.</p>
      ) : (
        <ul className="divide-y">
          {notes.map((note) => (
            <Note key={note.id} note={note} maxCharacters={limits.note_characters} />
          ))}
        </ul>
      )}
      {forgotten.length > 0 && (
        <div className="border-t px-4 py-2">
          <Disclosure
            summary={
              <span className="text-[13px] text-subtle">{counted(forgotten.length, "deleted note")}</span>
            }
          >
            <ul>
              {forgotten.map((note) => (
                <ForgottenNote key={note.id} note={note} />
              ))}
            </ul>
          </Disclosure>
        </div>
      )}
    </Card>
  );
}

function ForgottenNote({ note }: { note: Memory["forgotten_notes"][number] }): ReactNode {
  const restore = useMutation(trpc.agent.memory.addNote.mutationOptions());
  return (
    <li className="flex items-center">
      <p className="wrap-anywhere min-w-0 flex-1 text-[13px] text-subtle">{note.text}</p>
      <Button
        variant="ghost"
        size="icon"
        icon={Undo2}
        aria-label={`Bring back note ${note.id}`}
        busy={restore.isPending}
        disabledReason={useReadOnlyReason()}
        onClick={() => restore.mutate({ text: note.text })}
      />
    </li>
  );
}

function Note({ note, maxCharacters }: { note: Memory["notes"][number]; maxCharacters: number }): ReactNode {
  const remove = useMutation(trpc.agent.memory.removeNote.mutationOptions());
  return (
    <li className="flex items-center py-2 pr-2 pl-4">
      <p className="wrap-anywhere min-w-0 flex-1 text-[13px]">{note.text}</p>
      <Editor
        title={`Edit note ${note.id}`}
        description={NOTE_HELP}
        label="Note"
        value={note.text}
        maxCharacters={maxCharacters}
        save={(text, previous_text) => api.agent.memory.editNote.mutate({ id: note.id, text, previous_text })}
      />
      <Button
        variant="ghost"
        size="icon"
        icon={Trash2}
        aria-label={`Delete note ${note.id}`}
        busy={remove.isPending}
        disabledReason={useReadOnlyReason()}
        onClick={() => remove.mutate({ id: note.id })}
      />
    </li>
  );
}

function Snapshot({ memory }: { memory: Memory }): ReactNode {
  const edit = (
    <Editor
      title="Edit the fleet snapshot"
      description="The next run reads it as the fleet that it last saw, then writes a new one."
      label="Fleet snapshot"
      value={memory.fleet_snapshot}
      maxCharacters={memory.limits.fleet_snapshot_characters}
      save={(fleet_snapshot, previous_fleet_snapshot) =>
        api.agent.memory.update.mutate({ fleet_snapshot, previous_fleet_snapshot })
      }
    />
  );
  const taken = memory.fleet_snapshot_at && <Time at={memory.fleet_snapshot_at} />;
  return (
    <Card title="Fleet snapshot" description={taken} actions={edit}>
      <Text empty="The next run will write one.">{memory.fleet_snapshot}</Text>
    </Card>
  );
}

function RunCounter({ memory }: { memory: Memory }): ReactNode {
  const edit = (
    <Editor
      title="Edit the run counter"
      description="Run ids never repeat, so the counter can only move forward."
      label="Next run id"
      value={String(memory.next_run_id)}
      save={(id) => api.agent.memory.update.mutate({ next_run_id: Number(id) })}
    />
  );
  return (
    <Card title="Run counter" actions={edit}>
      <p className="text-[13px]">The next run is number {memory.next_run_id}.</p>
    </Card>
  );
}
