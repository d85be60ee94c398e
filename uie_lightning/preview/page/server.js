// Requests to uie preview. Each gives what was asked for, or a `refusal` that says why not.

const GONE = "uie preview is not running. Start it again and open its new link; what was saved is kept.";

async function request(path, options, readPicture) {
  try {
    const response = await fetch(path, options);
    if (!response.ok) return { refusal: await response.text() };
    const about = response.headers.get("X-Picture");
    return about ? await readPicture(response, JSON.parse(about)) : await response.json();
  } catch {
    return { refusal: GONE };
  }
}

export const get = (path) => request(path);
export const post = (path, body = {}) => request(path, { method: "POST", body: JSON.stringify(body) });

export const getTile = (file, signal) =>
  request(`tile/${file}`, { signal }, async (response, about) => ({
    ...about,
    bitmap: await createImageBitmap(await response.blob()),
  }));

export function getPixels(kind, file, query) {
  const given = Object.entries(query).filter(([, value]) => value !== null);
  return request(`${kind}/${file}?${new URLSearchParams(given)}`, {}, async (response, about) => ({
    ...about,
    image: new ImageData(new Uint8ClampedArray(await response.arrayBuffer()), ...about.size),
  }));
}
