import { imageMeta, type ImageMeta } from 'image-meta';
import { TenonError } from '../../sdk/contracts/error.ts';
import { formatBytes, imageTypes, turnLimits } from '../../sdk/contracts/limits.ts';
import type { InputImage } from '../../sdk/contracts/response-input.ts';
import type { ImageMetadata } from '../../sdk/contracts/responses.ts';

export interface CheckedImage {
  url: string;
  metadata: ImageMetadata;
}

function measure(bytes: Buffer): ImageMeta | undefined {
  try {
    return imageMeta(bytes);
  } catch {
    return undefined;
  }
}

function checkBytes(data: string, claimedType: string | undefined, filename?: string): CheckedImage {
  const bytes = Buffer.from(data, 'base64');
  if (bytes.length > turnLimits.imageBytes) {
    throw new TenonError(
      'LIMIT_EXCEEDED',
      `An image may have at most ${formatBytes(turnLimits.imageBytes)}.`,
    );
  }
  const found = measure(bytes);
  const toMediaType = (name: string): string => name.toLowerCase().replace('jpg', 'jpeg');
  const mediaType = imageTypes.find((type) => type === toMediaType(`image/${found?.type}`));
  if (!found || !mediaType) {
    throw new TenonError('INVALID_IMAGE', 'An image must be a PNG, JPEG, WebP or GIF file, in base64.');
  }
  if (claimedType && toMediaType(claimedType) !== mediaType) {
    throw new TenonError(
      'INVALID_IMAGE',
      `An image was sent as another type than it is. It is ${mediaType}.`,
    );
  }
  const { width, height } = found;
  if (Math.max(width, height) > turnLimits.imageSidePixels) {
    throw new TenonError(
      'LIMIT_EXCEEDED',
      `An image may be at most ${turnLimits.imageSidePixels} pixels a side.`,
    );
  }
  return {
    url: `data:${mediaType};base64,${bytes.toString('base64')}`,
    metadata: { type: 'input_image', filename, media_type: mediaType, bytes: bytes.length, width, height },
  };
}

/** Checks an image's bytes. An `https:` address is left for the provider to fetch. */
export function checkImage({ data, image_url: url, media_type, filename }: InputImage): CheckedImage {
  if (data) return checkBytes(data, media_type, filename);
  const inline = /^data:([^;,]*)[^,]{0,100};base64,/i.exec(url!.slice(0, 200));
  if (inline) return checkBytes(url!.slice(inline[0].length), inline[1], filename);
  if (URL.parse(url!)?.protocol === 'https:')
    return { url: url!, metadata: { type: 'input_image', filename } };
  throw new TenonError('INVALID_IMAGE', '"image_url" must be an https: address or a base64 data: address.');
}
