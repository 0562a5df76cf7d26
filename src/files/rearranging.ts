import { constants } from "node:fs";
import { chmod, copyFile, lstat, mkdir, rename, rm, rmdir } from "node:fs/promises";
import { Refusal } from "../platform/errors.ts";
import { onDisk } from "../platform/file-names.ts";
import { isInside, locate, locateShown, type Place } from "../platform/workspace.ts";
import { childOf, namesIn, refusal, requireParent, statIfThere } from "./disk.ts";
import type { FileOp } from "./model.ts";

/** Gives the destination, if the operation has one. */
export async function rearrange(root: string, request: FileOp): Promise<{ path?: string }> {
  const { op, path = "", from = "", to = "" } = request;
  if (op === "delete") {
    await remove(belowRoot(locate(root, path, { keepLink: true }), "path"), request.recursive);
    return {};
  }
  if (op === "mkdir") {
    const made = await vacancy(root, path, "path");
    await requireParent(made, request.parents);
    await mkdir(onDisk(made.real));
    return { path: made.path };
  }

  // A new name must not make hidden bytes readable.
  const source = belowRoot(locateShown(root, from, { field: "from", keepLink: op === "move" }), "from");
  const destination = await vacancy(root, to, "to");
  const stats = await lstat(onDisk(source.real));
  if (isInside(source.real, destination.real)) throw refusal("conflict", source, "cannot go inside itself");
  if (op === "duplicate" && !stats.isFile() && !stats.isDirectory()) {
    throw refusal("bad-request", source, "is neither a regular file nor a directory");
  }
  await requireParent(destination, request.create_parents);
  await (op === "move" ? rename(onDisk(source.real), onDisk(destination.real)) : copy(source, destination));
  return { path: destination.path };
}

function belowRoot(place: Place, field: string): Place {
  if (place.path === "") throw new Refusal("bad-request", `${field} must name something inside the workspace`);
  return place;
}

async function vacancy(root: string, named: string, field: string): Promise<Place> {
  // A link that leads outside is refused as that, and any other as a name that is taken.
  locate(root, named, { field });
  const place = belowRoot(locate(root, named, { field, keepLink: true }), field);
  if (await statIfThere(place.real)) throw refusal("conflict", place, "already exists");
  return place;
}

async function remove(place: Place, recursive: boolean | undefined): Promise<void> {
  const path = onDisk(place.real);
  await ((await lstat(path)).isDirectory() && !recursive ? rmdir(path) : rm(path, { recursive: true }));
}

/** Leaves out links, pipes and devices. */
async function copy(source: Place, destination: Place): Promise<void> {
  const [from, to] = [onDisk(source.real), onDisk(destination.real)];
  const stats = await lstat(from);
  if (stats.isFile()) await copyFile(from, to, constants.COPYFILE_EXCL);
  if (!stats.isDirectory()) return;
  await mkdir(to, 0o700);
  try {
    for (const name of await namesIn(source)) await copy(childOf(source, name), childOf(destination, name));
    await chmod(to, stats.mode & 0o7777);
  } catch (error) {
    await rm(to, { recursive: true, force: true });
    throw error;
  }
}
