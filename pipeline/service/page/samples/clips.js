// Clips, which give both a face and a voice.

const CLIP = /\.(mp4|m4v|mov|webm|mkv|3gp)$/i;
const LOWEST_RATE = 8000; // samples a second, which keeps the decoded sound small

/** The traits of a clip's picture and of its sound. */
export const [SEEN, HEARD] = ["face", "voice"];

export const isClip = (file) => file.type.startsWith("video/") || CLIP.test(file.name);

/** False also if this browser cannot decode it. */
export async function hasSound(file) {
  const decoded = new OfflineAudioContext(1, 1, LOWEST_RATE).decodeAudioData(await file.arrayBuffer());
  return decoded.then(
    (sound) => sound.getChannelData(0).some(Boolean),
    () => false,
  );
}

/** The fields and files of a request. A clip that is there as both traits is sent once. */
export function partsOf(samples) {
  const isShared = (one) => samples.some((other) => other !== one && other.file === one.file && other.side === one.side);
  return samples.flatMap((one) => {
    if (!isShared(one)) return [one.part];
    return one.trait === SEEN ? [[`${one.side}clip`, one.file]] : [];
  });
}
