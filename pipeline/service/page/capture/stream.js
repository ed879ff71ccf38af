// A camera's or microphone's stream.

/** The stream stops when `closed` does, even if that was while the user was asked. If it ends by itself, it fails. */
export async function openStream(constraints, { fail, closed }) {
  if (!navigator.mediaDevices) throw new Error("Browsers allow capture only over HTTPS or on localhost. Add a file.");
  const stream = await navigator.mediaDevices.getUserMedia(constraints);
  closed.addEventListener("abort", () => stopStream(stream));
  if (closed.aborted) stopStream(stream);
  closed.throwIfAborted();
  for (const track of stream.getTracks()) track.addEventListener("ended", () => fail(unplugged()));
  return stream;
}

export const unplugged = () => new Error("The device was unplugged or switched off. Connect it again, or add a file.");

export const stopStream = (stream) => stream?.getTracks().forEach((track) => track.stop());
